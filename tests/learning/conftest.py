from tests.llama import gguf as gguf
from tests.workbench.conftest import bench as bench
