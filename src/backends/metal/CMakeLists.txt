# Needs nothing of Apple's to build: the frameworks are loaded at run time.
wavekiln_add_layer(emit USES support ir passes)
wavekiln_add_layer(backends/metal USES support ir passes tile hal emit)
