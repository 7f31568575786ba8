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
