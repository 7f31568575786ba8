# The OpenGL back end. OpenGL ES's is the same code; see ../opengles.
wavekiln_add_gl_layer(opengl)
