from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path

from clustervet.accounts.pages import account, colleagues, signing_in

urlpatterns: list[URLPattern | URLResolver] = [
    path("accounts/login/", signing_in.Login.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("accounts/reset/", signing_in.PasswordReset.as_view(), name="password_reset"),
    path(
        "accounts/reset/<slug:uidb64>/<slug:token>/",
        signing_in.PasswordResetConfirm.as_view(),
        name="password_reset_confirm",
    ),
    path("accounts/join/<slug:secret>/", colleagues.join, name="join"),
    path("account/", account.account, name="account"),
    path("account/password/", signing_in.PasswordChange.as_view(), name="account-password"),
    path("account/tokens/", account.tokens, name="account-tokens"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="account-revoke-token"),
    path("account/activity/", account.activity, name="account-activity"),
    path("account/colleagues/", colleagues.colleagues, name="account-colleagues"),
    path("account/colleagues/<int:pk>/role/", colleagues.change_role, name="account-role"),
    path("account/colleagues/<int:pk>/remove/", colleagues.remove_member, name="account-remove"),
    path(
        "account/invitations/<int:pk>/revoke/",
        colleagues.revoke_invitation,
        name="account-revoke-invitation",
    ),
]
if settings.CLUSTERVET_OIDC_NAME:
    urlpatterns.append(path("", include("clustervet.accounts.oidc")))
