"""RT-BENE (Cortacero, Fischer and Demiris, 2019): blinks, by classifying and by segmenting.

In the paper's order: `recipe` trains the two-stream classifier, `mask_rcnn_recipe` the segmenter,
and `experiments` makes its tables. The product runs the results, so it holds the networks, in
`runtime.architectures.rt_bene` and `.mask_rcnn`. The paper's data sets are `datasets.rt_bene`,
`datasets.tagged` and `datasets.via`.
"""
