cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(NerveTracker)

set(EXTENSION_CONTRIBUTORS "The NerveTracker contributors")
set(EXTENSION_DESCRIPTION "Segments a spinal nerve root and its ganglion in MRI from two clicks. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")

# The publisher fills these in (docs/publishing.md). The Extensions Index reads them only in this plain form.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(NerveTracker)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
