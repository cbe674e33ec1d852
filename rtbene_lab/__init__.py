"""The laboratory: data sets, rendering, training and scores. The product never imports it."""
