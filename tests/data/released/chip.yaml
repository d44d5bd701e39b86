extends: agad.yaml
tile: {rows: 4, columns: 4}
cluster: {tiles: 1}
adc: {part: sar}
forward: {noise_management: average_abs_max}
mapping: {layers: {fc: {adc_bits: 6}}}
