#version 460
layout(location = 0) in uint of_vertex;
layout(location = 1) in uint of_instance;
layout(binding = 0) buffer Results { uint count; uint seen[][7]; };
void main() {
  seen[atomicAdd(count, 1)] = uint[](gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex,
                                     gl_BaseInstance, gl_DrawID, of_vertex, of_instance);
  gl_Position = vec4(0);
  gl_PointSize = 1;
}
