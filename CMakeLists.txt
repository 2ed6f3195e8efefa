cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(NerveTracker)

set(EXTENSION_CONTRIBUTORS "The NerveTracker contributors")
set(EXTENSION_DESCRIPTION "Segments a spinal nerve root and its ganglion in MRI from two clicks. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")

# These need a public repository: its page, and the raw Resources/NerveTracker.png and Resources/Screenshots/*.png.
set(EXTENSION_HOMEPAGE "" CACHE STRING "The address of the README")
set(EXTENSION_ICONURL "" CACHE STRING "The address of the icon")
set(EXTENSION_SCREENSHOTURLS "" CACHE STRING "The addresses of the screenshots, separated by spaces")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(NerveTracker)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
