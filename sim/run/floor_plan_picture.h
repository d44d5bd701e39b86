#pragma once

#include "models/base/floor_plan.h"
#include "sim/report/html_pictures.h"
#include "sim/trace/account.h"

namespace crosstile {

FloorPlanPicture floor_plan_picture(const FloorPlan& plan, const std::vector<Resource>& resources,
                                    const Account& account);

}  // namespace crosstile
