import threading
import warnings

from parrotwatch.runtime.threads import without_warnings


def test_threads_that_overlap_leave_the_warning_filters_as_they_were():
    before, entered, left = list(warnings.filters), threading.Event(), threading.Event()

    def second():
        with without_warnings():
            entered.set()
            left.wait()

    thread = threading.Thread(target=second)
    with without_warnings():
        thread.start()
        entered.wait()
    assert warnings.filters != before
    left.set()
    thread.join()
    assert warnings.filters == before
