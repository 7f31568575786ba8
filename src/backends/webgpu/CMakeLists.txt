# Needs nothing of WebGPU to build: wgpu-native is loaded at run time.
wavekiln_add_layer(emit USES support ir passes)
wavekiln_add_layer(backends/webgpu USES support ir passes tile hal emit)
