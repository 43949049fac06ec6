import pytest
from forecaster import world

import vintagecast


@pytest.fixture(scope="session")
def audit():
    def run(given, **options):
        usual = {"actuals": given.actuals, "vintage_rule": "carry", "jobs": 1, "draws": 0}
        return vintagecast.audit(given.forecasts, **usual | options)

    return run


@pytest.fixture(scope="session")
def faulty():
    return world()


@pytest.fixture(scope="session")
def audited(audit, faulty):
    return audit(faulty, predictors=faulty.predictors, groups=faulty.groups, draws=100)
