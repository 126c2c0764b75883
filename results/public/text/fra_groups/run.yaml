config:
  study: text
  seed: 0
  language: auto
  notebook: null
  data:
    name: fra_groups
    path: null
    dayfirst: null
    decimal: null
    columns:
      text: null
      symptom: null
      label: null
      diagnosis: null
      date: null
    new: null
    ask: null
    previous: null
    glossary: null
    causes: null
    simulate:
      records: 404
      wrong_labels: 0.03
      negations: 0.2
  model:
    predict_with: recommended
    extra: {}
    terms: 29
    multiplier: 2.0
    repair: true
    particles: 20
    iterations: 50
    cv: 5
    patience: 20
    schedule: synchronous
    fitness: error
    log_scale: false
    max_rows: 1000
    try_encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    recommended:
      C: null
      smoothing: 0.3
      pair_weight: 0.8
      folds: 5
      encoder: null
  evaluation:
    part: test
    seeds: null
    vectors: null
    test_share: 0.3
    trials: 3
    repeats: 2
    max_records: 10000
    threshold: 0.6
data:
  name: fra_groups
  kind: public
  hash: f766950502182b4f839d34e2e6491fa4eea5ca0d407e2a3d6324ba362b56c8e7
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
