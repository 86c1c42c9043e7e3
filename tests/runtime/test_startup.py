import subprocess
import sys


def test_a_program_that_loaded_a_model_ends_with_its_own_words_alone():
    script = (
        "from parrotwatch.runtime.startup import postpone_garbage_collection; postpone_garbage_collection();"
        "import manifold3d, timm; raise SystemExit('last words')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "last words\n")
