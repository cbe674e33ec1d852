import pytest

pytest.importorskip("lightning", reason="`make test-lab` installs what the laboratory needs")
