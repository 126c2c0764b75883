config:
  study: vibration
  seed: 0
  language: auto
  notebook: null
  data:
    name: engine_sound
    path: null
    dayfirst: null
    decimal: null
    new: null
    columns:
      signal: null
      tachometer: null
      rpm: null
      sample_rate: null
      time: null
      state: null
      recording: null
      cycle: null
    sample_rate: null
    rpm: null
    pulses_per_rev: 1
    points: 1024
    normal: null
    simulate:
      normal: 240
      per_fault: 20
      rpm: 900
      noise: 3.0
      severity: 1.0
      load: 1.0
  model:
    predict_with: recommended
    extra: {}
    sigma: 0.2
    nu: 0.01
    K: null
    C: null
    levels: 3
    denoise: true
    dual: true
    energy: share
    recommended:
      false_alarm: 0.01
      views:
      - spectrum
      - impulses
      - timing
      - waveform
      speed_tolerance: 0.01
  evaluation:
    part: test
    seeds: null
    vectors: null
    normal: null
    abnormal: null
    draws: 3
    per_speed: true
    folds: 5
    full_grid: true
data:
  name: engine_sound
  kind: public
  hash: 4e52d0f5f26ae59bb04521142b9983d8aa1d2c19c7966fa3e393c8cf0b962421
versions:
  c50py: 0.5.2
  chardet: 7.8.0
  clarabel: 0.11.1
  fastjsonschema: 2.22.3
  filelock: 4.7.0
  hydra-core: 1.3.8
  hydra-joblib-launcher: 1.2.0
  hydra-submitit-launcher: 1.2.0
  ipykernel: 7.4.0
  jieba: 0.42.1
  jupyterlab: 4.7.0
  latex2mathml: 3.81.1
  markdown-it-py: 4.4.0
  matplotlib: 3.11.2
  mdit-py-plugins: 0.8.0
  nbgrader: 0.9.6
  noto-cjk-sans-otc: 0.0.1
  numba: 0.68.1
  numpy: 2.4.6
  opencc: 1.4.2
  pandas: 3.1.2
  papermill: 2.7.0
  pooch: 1.9.0
  psutil: 7.2.2
  pyarrow: 27.0.0
  pyod: 3.6.10
  python-calamine: 0.12.0
  pywavelets: 1.9.0
  railfault: 0.1.0
  scikit-learn: 1.9.1
  scipy: 1.17.1
  statsmodels: 0.15.0
  tensorflow-cpu: 2.22.1
  threadpoolctl: 3.8.0
  xlsxwriter: 3.3.8
