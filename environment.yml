# pyproject.toml is the only list of dependencies.
name: railfault
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e .[teach,peers]
