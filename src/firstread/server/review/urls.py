from django.urls import path

from firstread.server.review import views

urlpatterns = [
    path("review", views.review_page, name="review"),
    path("review/change", views.change, name="review-change"),
]
