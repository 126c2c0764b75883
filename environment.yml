# pyproject.toml lists the dependencies, and constraints.txt their tested versions.
name: railfault
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .[teach,peers]
