// The members of a `Vertex`.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 2) in vec4 size_and_distances;
layout(location = 0) out vec4 passed;

void pass_on() {
  gl_Position = position;
  gl_PointSize = size_and_distances.x;
  passed = color;
}
