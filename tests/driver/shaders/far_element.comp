#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Result { uint x; };
layout(binding = 1) buffer Any { uint word; } all_of[];
void main() {
  uint before = all_of[2000].word;
  all_of[x].word = 5;
  x = before + all_of[2000].word;
}
