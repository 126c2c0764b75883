config:
  study: speed
  seed: 0
  language: auto
  notebook: null
  data:
    name: simulated
    path: null
    dayfirst: null
    decimal: null
  model:
    predict_with: recommended
    extra: {}
  evaluation:
    part: test
    seeds: null
    vectors: null
    scale: 1.0
    largest: 100
    only: null
data:
  name: simulated
  kind: simulated
  hash: f2529daff863f57aac89cd73751bc54f92678f1463459ac3b11fb39b17737c88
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
