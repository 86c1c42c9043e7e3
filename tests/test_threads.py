import faiss
import numpy as np

from parrotwatch.threads import one_blas_thread, search_on_one_thread


def test_a_search_and_the_blas_limit_leave_the_callers_openmp_threads_alone():
    points, index = np.eye(4, dtype=np.float32), faiss.IndexFlatL2(4)
    index.add(points)
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(3)
    try:
        with one_blas_thread():
            assert search_on_one_thread(index, points, 1)[1].ravel().tolist() == [0, 1, 2, 3]
            assert faiss.omp_get_max_threads() == 3
    finally:
        faiss.omp_set_num_threads(before)
