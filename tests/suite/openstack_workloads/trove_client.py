"""Takes an instance through its life with Trove's own client, and prints what it saw as JSON."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from keystoneauth1.identity import v3
from keystoneauth1.session import Session
from troveclient import exceptions
from troveclient.v1.client import Client

given = json.loads(Path(sys.argv[1]).read_text())
login = v3.Password(
    auth_url=os.environ["OS_AUTH_URL"],
    username=os.environ["OS_USERNAME"],
    password=os.environ["OS_PASSWORD"],
    project_name=os.environ["OS_PROJECT_NAME"],
    user_domain_name=os.environ["OS_USER_DOMAIN_NAME"],
    project_domain_name=os.environ["OS_PROJECT_DOMAIN_NAME"],
)
trove = Client(session=Session(auth=login), region_name=os.environ["OS_REGION_NAME"])


def users_of(instance_id: str) -> list[str]:
    return [f"{user.name}@{user.host}" for user in trove.users.list(instance_id)]


seen: dict[str, Any] = {"our_users": users_of(given["ours"])}

mysql = {"datastore": "mysql", "datastore_version": "8.0"}
group = trove.configurations.create("tuned", '{"max_connections": 200}', **mysql)
instance = trove.instances.create(
    "theirs",
    flavor_id="1",
    volume={"size": 1},
    nics=[{"network_id": given["network"]}],
    users=[{"name": "app", "password": "secret"}],
    **mysql,
)
seen["status"] = trove.instances.get(instance.id).status
trove.instances.update(instance.id, configuration=group.id)
seen["configuration"] = trove.instances.get(instance.id).configuration["name"]
trove.instances.update(instance.id, remove_configuration=True)
trove.configurations.delete(group.id)

trove.databases.create(instance.id, [{"name": f"d{number}"} for number in range(26)])
trove.databases.delete(instance.id, "d25")
first = trove.databases.list(instance.id)
seen["first_page"] = len(first)
seen["databases"] = len(first) + len(
    trove.databases.list(instance.id, marker=first.next)
)

host = "10.0.0.%"
trove.users.create(instance.id, [{"name": "app", "password": "secret", "host": host}])
trove.users.grant(instance.id, "app", ["d0", "d1"], hostname=host)
trove.users.revoke(instance.id, "app", "d0", hostname=host)
seen["grants"] = [
    each.name for each in trove.users.list_access(instance.id, "app", hostname=host)
]
trove.users.delete(instance.id, "app", hostname=host)
seen["users_left"] = users_of(instance.id)

trove.instances.delete(instance.id)
seen["instances_left"] = [each.id for each in trove.instances.list()]
try:
    trove.instances.get(instance.id)
except exceptions.NotFound as error:
    seen["after_delete"] = error.http_status

print(json.dumps(seen))
