"""RT-GENE (Fischer, Chang and Demiris, 2018): gaze from both eyes and the head.

`recipe` is its training. The product runs the result, so it holds the network, in
`runtime.architectures.rt_gene`. The paper's data sets are `datasets.rt_gene` and
`datasets.mpiigaze`.
"""
