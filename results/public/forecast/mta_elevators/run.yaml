config:
  study: forecast
  seed: 0
  language: auto
  notebook: null
  data:
    name: mta_elevators
    path: null
    dayfirst: null
    decimal: null
    columns:
      date: Month
      year: null
      series: Borough
      count: Unscheduled Outages
      rate: null
      fleet: null
      current: null
      gap: null
      noise: null
      unit: null
    period: month
    stock: null
    previous: null
    series: null
    fleet: null
    unrecorded: null
    keep_duplicates: false
    keep_part_months: false
    simulate:
      gates: 237
      months: 70
      shape: 2.0
      repair: 0.1
  model:
    predict_with: recommended
    extra: {}
    window: 10
    depth: 2
    filters: 32
    kernel_size: 5
    stride: 1
    activation: relu
    dropout: 0.01
    lstm_layers: 2
    lstm_units: 64
    optimiser: adam
    learning_rate: 0.001
    batch_size: 32
    epochs: null
    max_epochs: 100
    use_fields: false
    recommended:
      level_gains:
      - 0.05
      - 0.1
      - 0.2
      - 0.35
      - 0.5
      - 0.8
      trend_gains:
      - 0
      - 0.05
      sharpness: 0.1
      pooling: 1.0
      seasonal: true
  evaluation:
    part: test
    seeds: null
    vectors: null
    origins: 20
    horizon: 6
    refit_every: 6
    max_series: 20
    lead: null
    trials: 3
    months_ahead: 12
    service_level: 0.95
    lead_time: 0
data:
  name: mta_elevators
  kind: public
  hash: 583e4cfc3edd0e1b8b77600acea2aea5d79fb6a1e207927abfe51fcdb9950c5e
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
