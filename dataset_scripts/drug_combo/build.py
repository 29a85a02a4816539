"""python dataset_scripts/drug_combo/build.py OUTPUT [--data-dir DIR]"""

from pathlib import Path

from hf_rtf.data.export import export_benchmark

if __name__ == "__main__":
    export_benchmark("drug_combo", Path(__file__).with_name("README.md"))
