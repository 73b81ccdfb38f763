from torch.testing import assert_close

from graphood.jobs.preparation import fit, prepare
from tests.helpers import SMALL


def test_the_first_best_epoch_is_kept(job):
    def run(merits):
        training = job(*SMALL, "method=erm", f"method.epochs={len(merits)}")
        prepared, merits = prepare(training), iter(merits)
        prepared.start.merit = lambda *_: next(merits)
        return fit(training, prepared).model.backbone.state_dict()

    assert_close(run([1, 2, 5, *[4, 5] * 15]), run([1, 2, 5]), atol=0, rtol=0)
