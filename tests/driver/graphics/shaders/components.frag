#version 460
layout(location = 0) out ivec4 integers;
layout(location = 2, component = 3) out float last;
layout(location = 2, component = 1) out vec2 middle;
layout(location = 2, component = 0) out float first;
void main() {
  integers = ivec4(-32768, -1, 5, 32767);
  first = 1;
  middle = vec2(2, 3);
  last = 4;
}
