# Hardware-aware training (Rasch et al., Nat. Commun. 2023) for the chip of pcm_inference.yaml.
# Digital weights are trained through its noisy reads, which device.* and forward.* set.
extends: pcm_inference.yaml

optimizer: {kind: hardware_aware, learning_rate: 0.02}
digital_optimizer: {kind: sgd, momentum: 0.9}
modifier: {type: device, std_dev: 1, ramp_steps: 100}
clip: {type: layer_gaussian, sigma: 2.5}
remap: {type: channelwise_symmetric}
mapping: {learn_out_scaling: true, out_scaling_columnwise: true}
pre_post:
  input_range: {enable: true}
