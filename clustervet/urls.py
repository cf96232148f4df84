"""Root URLs. Apps are named as strings, so that this layer imports none of them."""

from django.contrib import admin
from django.urls import path

urlpatterns = [path("admin/", admin.site.urls)]
