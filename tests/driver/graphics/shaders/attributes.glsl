// Copies nine attributes. The including file defines TYPE and BITS.
layout(location = 0) in TYPE attributes[9];
layout(binding = 0) writeonly buffer Results { uvec4 results[]; };
void main() {
  for (int i = 0; i < 9; ++i) results[9 * gl_VertexIndex + i] = BITS(attributes[i]);
  gl_Position = vec4(0);
  gl_PointSize = 1;
}
