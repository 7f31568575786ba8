#version 450
layout(binding = 0) uniform First { uvec2 first; };
layout(binding = 1) uniform Second { uvec2 second; };
layout(binding = 2) buffer Out { uint y[]; };
void main() {
  y[0] = first.x + 10 * first.y + 100 * second.x + 1000 * second.y;
  y[1] = y.length();
}
