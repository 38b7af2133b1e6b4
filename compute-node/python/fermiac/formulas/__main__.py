import importlib
import sys
import warnings

from fermiac.statistics.worker import READ_BUFFER_BYTES, serve

warnings.simplefilter("ignore")
importlib.import_module("fermiac.formulas.design").warm_up()
with open(sys.stdin.fileno(), "rb", buffering=READ_BUFFER_BYTES) as standard_input:
    serve(standard_input)
