"""The app for Celery's own tools: `celery -A speechgrid_worker inspect active`."""

import os

from speechgrid_shared.broker import Address, celery_app

app = celery_app(Address(os.environ.get("SPEECHGRID_BROKER", "")))
