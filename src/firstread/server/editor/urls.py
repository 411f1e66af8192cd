from django.urls import path

from firstread.server.editor.views import entries, examples, lists, publish, versions

urlpatterns = [
    path("desk", lists.themes, name="desk"),
    path("desk/queues", lists.queues, name="desk-queues"),
    path("desk/rules", lists.rules, name="desk-rules"),
    path("desk/hours", lists.hours, name="desk-hours"),
    path("desk/watched", lists.watched, name="desk-watched"),
    path("desk/edit/<slug:kind>", entries.edit, name="desk-edit"),
    path("desk/remove/<slug:kind>", entries.remove, name="desk-remove"),
    path("desk/move", entries.move, name="desk-move"),
    path("desk/examples", examples.listing, name="desk-examples"),
    path("desk/examples/add", examples.add, name="desk-upload"),
    path("desk/examples/mislabelled", examples.mislabelled, name="desk-suspects"),
    path("desk/examples/check", examples.check_labels, name="desk-check"),
    path("desk/publish", publish.publish_page, name="desk-publish"),
    path("desk/yaml", publish.save_yaml, name="desk-yaml"),
    path("desk/versions", versions.listing, name="desk-versions"),
    path("desk/versions/<int:number>", versions.version, name="desk-version"),
    path("replay", publish.yaml_page, name="replay"),
]
