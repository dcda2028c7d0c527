# `make conda-package` builds this from the source archive of `make dist`.
context:
  version: 0.1.0

package:
  name: weft
  version: ${{ version }}

source:
  path: ../../build/weft-${{ version }}.tar.gz

build:
  python:
    version_independent: true
  script:
    - cmake -S . -B build $CMAKE_ARGS -DWEFT_PYTHON_FOLDER=$SP_DIR
    - cmake --build build -j $CPU_COUNT
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - make
    - pkg-config
  host:
    - bzip2
    - elfutils
    - graphviz
    - isa-l
    - liblzma-devel
    - python 3.12.*
    - valgrind
    - xxhash
    - yajl
    - zlib
    - zstd-static
  run:
    - python >=3.9
    - yajl
  ignore_run_exports:
    from_package: [valgrind]

tests:
  - script:
      - weft record -o run.weft -- sh -c 'seq 1000 >numbers'
      - mkdir elsewhere
      - weft replay run.weft --storage elsewhere
      - weft report run.weft -o run.html
      - python -c "import weft; weft.open('run.weft')"

about:
  summary: A flight recorder for accelerated programs
  license: MIT
  license_file: LICENSE
