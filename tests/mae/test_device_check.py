import re

from benchmarks import mae_device


def test_the_device_check_runs_on_any_hardware(capsys):
    assert mae_device.main(["--presets", "quick", "--batch", "2", "--steps", "1", "--peak-tflops", "0.1"]) == 0
    printed = capsys.readouterr().out
    rate, gigaflops = re.search(r"([\d,.]+) pictures/s at ([\d.]+) GFLOP", printed).groups()
    assert float(rate.replace(",", "")) > 0 and 0.001 < float(gigaflops) < 1
    assert re.search(r"utilisation: [\d.]+%", printed) and "transformers:" in printed
