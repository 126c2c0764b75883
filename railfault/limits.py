"""The sizes above which input is refused. Each is set well above what users bring."""

# Any run
JOBS = 10_000  # of one experiment
RUN_BYTES = 10**10  # of all the files of one run

# Tables
TABLE_BYTES = 10**9  # of all the files together, and of a workbook once unpacked
SHEET_CELLS = 10**8

# text
TEXT_CLASSES = 500
TEXT_CHARACTERS = 100_000_000

# track
TRACK_ROWS = 5_000_000

# multifault
MULTIFAULT_FAULTS = 64
MULTIFAULT_PARAMETERS = 1000
MULTIFAULT_READINGS = 50_000_000  # cases × longest sequence × parameters

# vibration
VIBRATION_CYCLES = 100_000
RECORDING_BYTES = 10**9  # of one WAV, NumPy or MATLAB file, once unpacked

# forecast
FORECAST_CELLS = 20_000_000  # periods × series
FORECAST_NETWORKS = 200  # series for the paper's model, which has a network for each

# The course
SUBMISSION_BYTES = 50_000_000
