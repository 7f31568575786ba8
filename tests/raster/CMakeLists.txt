wavekiln_add_tests(raster)
