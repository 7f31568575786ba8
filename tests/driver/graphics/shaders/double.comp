#version 460
layout(binding = 0) buffer Values { uint first; };
void main() { first *= 2; }
