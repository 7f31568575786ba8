# What the libraries that stand in for vendors' share. None of it is in libwavekiln.

wavekiln_add_layer(lockstep APART USES support)
set_target_properties(wavekiln_lockstep PROPERTIES EXCLUDE_FROM_ALL ON)
wavekiln_embed_text(wavekiln_lockstep kernel_side kernel_side.h)
