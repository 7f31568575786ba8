wavekiln_add_layer(emit USES support ir passes)
wavekiln_add_layer(backends/tpu USES support ir hal emit)
