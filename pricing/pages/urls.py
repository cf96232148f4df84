from django.urls import path

from pricing.pages import calculator, prices, shortlist

urlpatterns = [
    path("shortlist/", shortlist.page, name="shortlist"),
    path("calculator/", calculator.page, name="calculator"),
    path("prices/", prices.page, name="prices"),
]
