# The layer that opengl, opengles and webgl2 share. It needs only Khronos's headers: EGL is loaded at
# run time. A browser has no EGL, and gives its contexts by another implementation of gl/platform.h.

add_library(wavekiln_gl_headers INTERFACE)

# Makes the target wavekiln_gl, or says why `backend` must be left out.
function(wavekiln_add_gl_layer backend)
  if(TARGET wavekiln_gl)
    return()
  endif()
  if(NOT EMSCRIPTEN)
    find_path(WAVEKILN_EGL_HEADERS EGL/eglext.h)
    find_path(WAVEKILN_GLES_HEADERS GLES3/gl32.h)
    if(NOT WAVEKILN_EGL_HEADERS OR NOT WAVEKILN_GLES_HEADERS)
      wavekiln_backend_missing(${backend}
        "the headers of EGL and OpenGL ES are not installed (libegl-dev, libgles-dev)")
      return()
    endif()
    target_include_directories(wavekiln_gl_headers SYSTEM INTERFACE
      "${WAVEKILN_EGL_HEADERS}" "${WAVEKILN_GLES_HEADERS}")
  endif()
  wavekiln_add_layer(gl USES support ir hal)
  target_link_libraries(wavekiln_gl PUBLIC wavekiln_gl_headers)
  if(EMSCRIPTEN)
    get_target_property(sources wavekiln_gl SOURCES)
    list(FILTER sources EXCLUDE REGEX "/src/gl/egl/")
    set_target_properties(wavekiln_gl PROPERTIES SOURCES "${sources}")
  endif()
endfunction()

# opengl and opengles are each an entry point to the same code.
function(wavekiln_add_gl_compute_backend backend)
  wavekiln_add_gl_layer(${backend})
  if(NOT TARGET wavekiln_gl)
    return()
  endif()
  wavekiln_add_layer(emit USES support ir passes)
  wavekiln_add_layer(backends/gl_compute USES support ir passes tile hal emit gl)
  wavekiln_add_layer(backends/${backend} USES backends/gl_compute)
  target_link_libraries(wavekiln_backends_gl_compute PRIVATE wavekiln_gl_headers)
  target_link_libraries(wavekiln_backends_${backend} PRIVATE wavekiln_gl_headers)
endfunction()
