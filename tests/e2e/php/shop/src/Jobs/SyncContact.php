<?php

declare(strict_types=1);

namespace App\Jobs;

final class SyncContact extends ShopJob
{
}
