cmake_minimum_required(VERSION 3.21)
project(vkfield LANGUAGES CXX)

include(../vkyard/harness.cmake)
add_vulkan_benchmark(vkfield)
