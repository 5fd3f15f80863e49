# Nodes share a fabric when a pause from one can reach the other.
- targets: ["gpu001.example:14791", "gpu002.example:14791"]
  labels: {fabric: training}
- targets: ["store001.example:14791", "store002.example:14791"]
  labels: {fabric: storage}
