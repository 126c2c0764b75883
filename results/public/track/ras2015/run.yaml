config:
  study: track
  seed: 0
  data:
    name: ras2015
    path: null
    dayfirst: null
    decimal: null
    limit: null
    days: null
    attributes: null
    maintenance: null
    covariates: null
    columns:
      segment: null
      route: null
      line: null
      mileage: null
      metres: null
      end: null
      date: null
      value: null
      left_profile: null
      right_profile: null
      left_alignment: null
      right_alignment: null
      gauge: null
      cross_level: null
      twist: null
      limit: null
      radius: null
      gradient: null
      slab: null
      rail: null
      braking: null
      maintained: null
    simulate:
      segments: 310
      inspections: 16
      limit: 15.0
      noise: 0.25
      tamping: 0.7
  model:
    predict_with: recommended
    extra: {}
    members:
    - gamma
    - svm
    inputs: soft
    C: 1.0
    gamma: scale
    folds: 5
    unequal_gaps: false
    scale_by_share: false
    max_rows: 10000
    recommended:
      trees: 100
      max_rows: 20000
  evaluation:
    split: time
    test_share: 0.25
    test_from: '2012-01-01'
    folds: 5
    trials: 1
    max_rows: 50000
    level: 0.8
data:
  name: ras2015
  kind: public
  hash: 07492f09ef1112184cd0fc97ec3811cdbe80c5ac1ff126f3d0eacb8d82232933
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
