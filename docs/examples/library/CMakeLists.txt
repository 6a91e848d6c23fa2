cmake_minimum_required(VERSION 3.25)
project(Mailer LANGUAGES CXX)

find_package(Haricot REQUIRED)
add_executable(mailer mailer.cpp)
target_link_libraries(mailer PRIVATE Haricot::client)
