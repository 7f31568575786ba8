wavekiln_add_layer(emit USES support ir passes)
wavekiln_add_layer(backends/fpga USES support ir passes tile hal emit)
wavekiln_embed_text(wavekiln_backends_fpga harness pins.h harness.cpp.in)
