#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(binding = 0) readonly buffer Table { Words from, to; };
layout(binding = 1) readonly buffer Addends { uint addends[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  to.at[i] += from.at[i] + addends[i];
}
